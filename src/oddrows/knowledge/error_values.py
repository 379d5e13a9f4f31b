"""What a spreadsheet or a script leaves in a cell when it fails."""

import re

_SPREADSHEET = (
    "#REF! #NAME? #VALUE! #DIV/0! #NUM! #NULL! #SPILL! #CALC! #FIELD! #ERROR! #ERROR "
    # German, French, Spanish, Italian, Portuguese and Dutch
    "#BEZUG! #WERT! #ZAHL! #NV #NOM? #VALEUR! #NOMBRE! #NUL! #¡REF! #¿NOMBRE? #¡VALOR! #¡DIV/0! "
    "#¡NUM! #N/D #RIF! #NOME? #VALORE! #VALOR! #NÚM! #VERW! #NAAM? #WAARDE! #DEEL/0! #GETAL!"
)
_NAMED = "|".join(map(re.escape, _SPREADSHEET.split()))

#: A column that was too narrow is saved as hashes.
ERROR_VALUE = rf"(?i)^\s*({_NAMED}|#{{4,}}|Err:5\d\d|\[object Object\])\s*$"
#: Each of those has one of these.
ERROR_SIGNS = b"#", b":5", b"["
#: What a database writes in a column of dates.
ZERO_DATE = r"^\s*(0+([-/.]0+){2}([ T]0+(:0+)+(\.0+)?Z?)?|0{8})\s*$"
