// Makes MongoDB a primary with two users. It fails until that is done, and is safe to run again.
// While there is no user, MongoDB lets a caller on the same host create the first one.
const admin = db.getSiblingDB("admin");

if (!admin.hello().setName) {
  // Clients connect directly, so the member needs no name that resolves before it is ready.
  rs.initiate({ _id: "orderfeed", members: [{ _id: 0, host: "localhost:27017" }] });
}
if (!admin.hello().isWritablePrimary) {
  throw new Error("not yet primary");
}
try {
  admin.auth("admin", process.env.MONGO_ADMIN_PASSWORD);
} catch {
  admin.createUser({ user: "admin", pwd: process.env.MONGO_ADMIN_PASSWORD, roles: ["root"] });
  admin.auth("admin", process.env.MONGO_ADMIN_PASSWORD);
}

const service = { pwd: process.env.MONGO_PASSWORD, roles: [{ role: "readWrite", db: "orderfeed" }] };
if (admin.getUser("orderfeed")) {
  admin.updateUser("orderfeed", service);
} else {
  admin.createUser({ user: "orderfeed", ...service });
}
