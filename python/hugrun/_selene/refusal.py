from typing import NoReturn


def refuse(option: str, why: str) -> NoReturn:
    raise NotImplementedError(f"hugrun cannot honour {option}: {why}")
