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

document.body.dataset.scripted = "";

// While a page has a [data-poll], it is fetched again, and each [data-live] region that has changed is replaced.
const shown = new Map([...document.querySelectorAll("[data-live]")].map((region) => [region.id, region.innerHTML]));
const controls = (region) => [...region.querySelectorAll("a, button, summary, [tabindex]")];

function update(region, fresh) {
  if (shown.get(region.id) === fresh.innerHTML) return;
  shown.set(region.id, fresh.innerHTML);
  const focused = controls(region).find((control) => control === document.activeElement);
  const name = (control) => control.ariaLabel ?? control.textContent.replace(/[\d,]+/g, "");
  region.replaceChildren(...fresh.childNodes);
  if (focused) controls(region).find((control) => name(control) === name(focused))?.focus({ preventScroll: true });
}

async function poll() {
  while (document.querySelector("[data-poll]")) {
    await new Promise((resume) => setTimeout(resume, 700));
    if (document.hidden) continue;
    const response = await fetch(location.href, { redirect: "manual" }).catch(() => null);
    if (!response || response.status >= 500) continue;
    if (!response.ok) return location.reload();
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const region of document.querySelectorAll("[data-live]")) {
      const fresh = page.getElementById(region.id);
      if (fresh) update(region, fresh);
    }
  }
}
poll();

for (const label of document.querySelectorAll("[data-select-all]")) {
  const all = label.control, boxes = [...all.form.querySelectorAll("[type=checkbox][name]")];
  label.hidden = false;
  all.form.addEventListener("change", (event) => {
    if (event.target === all) boxes.forEach((box) => (box.checked = all.checked));
    all.checked = boxes.every((box) => box.checked);
  });
}

document.addEventListener("click", (event) => event.target.matches("[data-print]") && print());

// An action can take a while. This shows that it has begun, and stops a second click from repeating it.
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (document.querySelector("button[aria-busy]")) return event.preventDefault();
  event.submitter?.setAttribute("aria-busy", "true");
});
addEventListener("pageshow", () => document.querySelector("button[aria-busy]")?.removeAttribute("aria-busy"));
