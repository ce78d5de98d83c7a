"""The twenty residues and the one-byte codes that stand for them."""

RESIDUES = "ACDEFGHIKLMNPQRSTVWY"
"""A residue's code is its index here."""

PAPER_ORDER = "ACGILMFPWVRNDEQHKSTY"
"""The order of Roy Choudhury, Zhukov & Novič (2013), doi:10.1155/2013/607830."""

UNKNOWN = len(RESIDUES)
"""The code of a residue that keeps its position but is never counted."""

NOT_A_LETTER = 255

_CODES = {letter: code for code, letter in enumerate(RESIDUES)}
_CODES |= {"U": _CODES["C"], "O": _CODES["K"]} | dict.fromkeys("XBZJ", UNKNOWN)

LETTER_TO_CODE = bytes(_CODES.get(chr(byte), NOT_A_LETTER) for byte in range(256))
"""A table for `bytes.translate` over upper-case letters."""

_NAMES = "ALA CYS ASP GLU PHE GLY HIS ILE LYS LEU MET ASN PRO GLN ARG SER THR VAL TRP TYR"
THREE_LETTER_CODES = dict(zip(_NAMES.split(), RESIDUES, strict=True))
