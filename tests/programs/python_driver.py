"""A call-dense CPython workload. Usage: python_driver.py SCALE"""

import collections
import json
import re
import sys


def fib(n: int) -> int:
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def one_round() -> int:
    words = sorted((f"w{i * 7919 % 1009}" for i in range(3000)), key=str.upper)
    seen = collections.Counter(re.findall(r"\w+", " ".join(words)))
    return len(json.loads(json.dumps(seen))) + fib(18)


print(sum(one_round() for _ in range(int(sys.argv[1]))))
