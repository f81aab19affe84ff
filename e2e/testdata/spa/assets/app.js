const tides = await (await fetch("/api/tides")).json();
document.querySelector("#root").textContent = `High water is at ${tides.high}.`;
