"""C's arithmetic types on a 64-bit target."""
from dataclasses import dataclass


@dataclass(frozen=True)
class CType:
    name: str
    bits: int
    signed: bool = True
    floating: bool = False

    @property
    def max_value(self) -> int:
        return (1 << self.bits - self.signed) - 1

    @property
    def can_overflow(self) -> bool:
        """Narrower integers are promoted, and unsigned ones wrap."""
        return self.signed and not self.floating and self.bits >= 32

    @property
    def wraps(self) -> bool:
        return not self.signed and self.bits >= 32


DOUBLE, FLOAT = CType("double", 64, floating=True), CType("float", 32, floating=True)
LONG, ULONG = CType("long", 64), CType("unsigned long", 64, signed=False)
INT, UINT = CType("int", 32), CType("unsigned", 32, signed=False)
SHORT, USHORT = CType("short", 16), CType("unsigned short", 16, signed=False)
CHAR, UCHAR = CType("signed char", 8), CType("unsigned char", 8, signed=False)

INTEGERS = (LONG, ULONG, INT, UINT, SHORT, USHORT, CHAR, UCHAR)
ALL_TYPES = (DOUBLE, FLOAT, *INTEGERS)


def get_common_type(*operands: CType) -> CType:
    """The usual arithmetic conversions."""
    return max(INT, *operands, key=lambda type: (type.floating, type.bits, not type.signed))


def get_unsigned_type(type: CType) -> CType:
    return ULONG if type.bits == 64 else UINT
