// Every page works without this script. It only saves people steps.
"use strict";

// On loopback a session lives under a random root (see session.go), which a link in an email lacks.
// Unlike a cookie, local storage belongs to one port, so the root can be kept there.
const root = (location.pathname.match(/^\/~[a-z2-7]+(?=\/)/) ?? [""])[0];
if (root && "signedIn" in document.body.dataset) {
  localStorage.setItem("root", root);
} else if (document.querySelector("[data-signed-out]") && location.pathname !== "/sign-in") {
  const known = localStorage.getItem("root");
  if (known && known !== root) location.replace(known + location.pathname.slice(root.length) + location.search);
}
