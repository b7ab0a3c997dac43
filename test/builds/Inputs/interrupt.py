"""Signals a command once it has opened a pipe, and lists a directory then and after.

Usage: interrupt.py SIGNAL PIPE DIRECTORY COMMAND...
"""

import os
import signal
import subprocess
import sys

name, pipe, directory, *command = sys.argv[1:]
# A shell's background jobs inherit an ignored SIGINT.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.alarm(60)
compiler = subprocess.Popen(command)
with open(pipe, "w"):
    print("during:", *os.listdir(directory))
    compiler.send_signal(signal.Signals[name])
    print("status:", compiler.wait())
print("after:", *os.listdir(directory))
