const REACH = { mouse: 9, pen: 14, touch: 22 }  // pixels from the pointer to a site that it means
const MAX_ZOOM = 64, MAX_TIPS = 8
const all = (selector, within = document) => [...within.querySelectorAll(selector)]
const tip = document.getElementById("tip")

/** Zoom a map's window, keeping in its place the point that is x and y from its corner. */
function zoom(view, factor, x = view.clientWidth / 2, y = view.clientHeight / 2) {
  const before = Number(view.style.getPropertyValue("--zoom") || 1)
  const after = Math.min(Math.max(before * factor, 1), MAX_ZOOM)
  const left = (view.scrollLeft + x) * after / before - x, top = (view.scrollTop + y) * after / before - y
  view.style.setProperty("--zoom", after)
  view.scrollTo(left, top)
  tip.hidden = true
}

function showTip(view, event) {
  const box = view.firstElementChild.getBoundingClientRect()
  const gap = (mark) => Math.hypot(
    box.left + box.width * parseFloat(mark.getAttribute("x")) / 100 - event.clientX,
    box.top + box.height * parseFloat(mark.getAttribute("y")) / 100 - event.clientY)
  const near = all("g:not(.hidden) > [data-site]", view)
    .filter((mark) => gap(mark) <= (REACH[event.pointerType] ?? REACH.touch))
    .sort((one, other) => gap(one) - gap(other))
  const lines = near.slice(0, MAX_TIPS).map((mark) => tips[mark.dataset.site])
  const rest = near.slice(MAX_TIPS).map((mark) => plots[mark.dataset.site])
  if (rest.length) lines.push(`Also here\n${rest.join(", ")}`)
  tip.replaceChildren(...lines.map((line) => Object.assign(document.createElement("p"), { textContent: line })))
  tip.hidden = !near.length
  tip.style.left = 0  // so that it takes its full width before it is measured
  const room = document.documentElement.clientWidth - tip.offsetWidth - 8
  const fits = event.clientY + 16 + tip.offsetHeight <= innerHeight || event.clientY < tip.offsetHeight + 16
  tip.style.left = `${scrollX + Math.min(event.clientX + 14, room)}px`
  tip.style.top = `${event.pageY + (fits ? 16 : -16 - tip.offsetHeight)}px`
}

for (const view of all(".window")) {
  view.addEventListener("pointerdown", (event) => view.classList.toggle("held", event.pointerType == "mouse"))
  view.addEventListener("pointerup", (event) => showTip(view, event))
  view.addEventListener("scroll", () => tip.hidden = true)
  view.addEventListener("pointermove", (event) => {
    if (event.pointerType != "mouse") return
    if (event.buttons) view.scrollBy(-event.movementX, -event.movementY)
    else showTip(view, event)
  })
  view.addEventListener("pointerleave", (event) => {
    view.classList.remove("held")
    if (event.pointerType == "mouse") tip.hidden = true
  })
  view.addEventListener("wheel", (event) => {
    if (!view.classList.contains("held")) return
    event.preventDefault()
    const box = view.getBoundingClientRect()
    zoom(view, 2 ** (-event.deltaY / 300), event.clientX - box.left, event.clientY - box.top)
  }, { passive: false })
}
addEventListener("pointerdown", () => tip.hidden = true)
addEventListener("beforeprint", () => all("details").forEach((details) => details.open = true))

for (const button of all("[data-zoom]")) {
  button.onclick = () => zoom(document.querySelector(".chosen .window"), Number(button.dataset.zoom))
}

for (const button of all("[data-hides]")) {
  button.onclick = () => {
    const marks = document.querySelector(`#all [data-sample="${button.dataset.hides}"]`)
    button.setAttribute("aria-pressed", marks.classList.toggle("hidden"))
  }
}

document.getElementById("day").onchange = ({ target }) => {
  for (const view of all(".view")) view.classList.toggle("chosen", view.id == (target.value || "all"))
}
