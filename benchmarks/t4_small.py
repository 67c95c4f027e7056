"""T4: few-qubit programs with feedback and no noise, against Selene on QuEST."""

from feedback import compare
from sampling import WORKLOADS

if __name__ == "__main__":
    compare("T4 teleport", WORKLOADS / "teleport.hugr", 3, noisy=False, target=1000)
    compare("T4 repeat_until_success", WORKLOADS / "repeat_until_success.hugr", 2, noisy=False, target=500)
