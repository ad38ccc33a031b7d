import { BASE, post } from "./post.js";

async function signIn() {
  const ticket = location.hash.slice(1);
  if (!ticket || location.pathname !== `${BASE}/sign-in`) return;
  history.replaceState(null, "", location.pathname);
  document.body.hidden = true;
  try {
    localStorage.dashboardKey = (await post("sign-in", { ticket })).key;
    location.replace(`${BASE}/`);
  } catch (error) {
    document.body.hidden = false;
    document.querySelector(".problem").textContent = error.message;
  }
}

addEventListener("hashchange", signIn); // a link pasted into this very page does not load it again
signIn();
