export default { publicDir: "../app-public" };
