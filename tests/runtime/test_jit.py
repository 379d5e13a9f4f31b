import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

KERNEL = """
from oddrows.runtime.jit import inline, kernel
@inline
def answer(): return 42
@kernel
def ask(): return answer()
print(ask())
"""
FAULTS = {
    "renamed cache": """
from numba.core import caching
caching.Cache.load_overload = lambda *_: None
del caching.Cache._load_overload, caching.Cache._guard_against_spurious_io_errors
""",
    "renamed classes": """
from numba.core import caching, compiler_lock, cpu
names = {caching: "FunctionCache", compiler_lock: "global_compiler_lock", cpu: "CPUTargetOptions"}
hidden = {module: vars(module).pop(name) for module, name in names.items()}
import oddrows.runtime.compiler
for module, name in names.items():  # Numba itself would know the new names
    setattr(module, name, hidden[module])
""",
    "full disk": """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
""",
}


def answer(folder, before=""):
    (folder / "user.py").write_text(before + KERNEL)
    return subprocess.check_output([sys.executable, "-B", "user.py"], cwd=folder, text=True).strip()


@pytest.mark.parametrize("fault", FAULTS)
def test_a_kernel_runs_without_the_cache_and_the_private_names(tmp_path, fault):
    assert answer(tmp_path, FAULTS[fault]) == "42"


def test_a_damaged_cache_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    answer(tmp_path)
    (index,) = tmp_path.rglob("*.nbi")
    index.write_bytes(b"")
    assert answer(tmp_path) == "42"
