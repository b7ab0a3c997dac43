"""Runs a command whose distcc jobs go to a private server on loopback.

Usage: distribute.py COMPILER COMMAND...
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile

compiler, *command = sys.argv[1:]
with (
    tempfile.TemporaryDirectory(dir="/tmp") as directory,
    socket.create_server(("127.0.0.1", 0)) as listener,
):
    # distccd gives up root, so it gets a compiler that anyone can reach.
    os.chmod(directory, 0o755)
    allowed = os.path.join(directory, "commands")
    with open(allowed, "w") as commands:
        print(shutil.copy(compiler, directory), file=commands)

    client = subprocess.Popen(
        command,
        env=os.environ
        | {
            "DISTCC_HOSTS": f"127.0.0.1:{listener.getsockname()[1]}",
            "DISTCC_DIR": directory,
            "DISTCC_FALLBACK": "0",
            "DISTCC_SKIP_LOCAL_RETRY": "1",
        },
    )
    # A job that stays local never connects, which must fail the test.
    listener.settimeout(60)
    with listener.accept()[0] as connection:
        subprocess.run(
            ["distccd", "--inetd", "--allow=127.0.0.1", "--log-stderr"],
            stdin=connection,
            stdout=connection,
            env=os.environ | {"DISTCC_CMDLIST": allowed, "TMPDIR": "/tmp"},
            check=True,
        )
    sys.exit(client.wait())
