// A page can be read without its script, which adds sorting, searching, paging, details and local times.
document.documentElement.classList.add("scripted");

let listings = [];

function setUpPage() {
  const earlier = listings;
  listings = Array.from(document.querySelectorAll(".listing"), (root) => new Listing(root));
  for (const listing of listings) {
    const same = earlier.find((each) => each.data.noun === listing.data.noun);
    if (same) listing.resume(same);
  }
  const style = { day: "numeric", month: "short", year: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short" };
  for (const time of document.querySelectorAll("time[datetime]")) {
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, style);
  }
}

// For a caller's script that has fetched the page anew: each listing keeps its search, order and open rows.
function replaceMain(main) {
  document.querySelector("main").replaceWith(main);
  setUpPage();
}

document.addEventListener("DOMContentLoaded", () => {
  setUpPage();
  const follow = (hash) => listings.forEach((listing) => listing.reveal(hash.slice(1)));
  follow(location.hash);
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    // After the browser's own jump, which records the step for the Back button.
    if (link) setTimeout(follow, 0, link.hash);
  });
  const showRows = (everyone) => listings.forEach((listing) => listing.show(everyone));
  addEventListener("beforeprint", () => showRows(true));
  addEventListener("afterprint", () => showRows(false));
  printing.addEventListener("change", () => showRows(printing.matches));
  addEventListener("resize", () => listings.forEach((listing) => listing.spanColumns()));
  document.querySelector("form[data-submit-on-load]")?.submit();
});
