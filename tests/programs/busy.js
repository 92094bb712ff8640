// Keeps V8's compilers and collector busy, overflows the stack and starts a child.
const { execSync } = require("child_process");

const descend = (depth) => descend(depth + 1) + 1;
let sum = 0;
for (let i = 0; i < 300000; i++) sum += JSON.parse(JSON.stringify({ i, list: [i] })).list[0];
try {
  descend(0);
} catch (error) {
  console.log(sum, error.name, execSync("echo child").toString());
}
