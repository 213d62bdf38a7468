for (const replay of document.querySelectorAll(".replay")) {
  const frames = replay.querySelectorAll("svg > g");
  const button = replay.querySelector("button");
  const slider = replay.querySelector("input[type=range]");
  const isStill = frames.length === 1;
  let timer = null;
  button.hidden = slider.hidden = isStill;

  const show = (step) => {
    replay.querySelector(".shown").classList.remove("shown");
    frames[step].classList.add("shown");
    slider.value = step;
    replay.querySelector("output").textContent = (isStill ? "" : `step ${step}: `) + frames[step].dataset.caption;
  };
  const play = () => {
    button.textContent = "Pause";
    timer = setTimeout(() => {
      show((slider.valueAsNumber + 1) % frames.length);
      play();
    }, frames[slider.valueAsNumber].dataset.milliseconds);
  };
  const pause = () => {
    button.textContent = "Play";
    clearTimeout(timer);
    timer = null;
  };

  button.onclick = () => (timer === null ? play() : pause());
  slider.oninput = () => {
    pause();
    show(slider.valueAsNumber);
  };
  for (const box of replay.querySelectorAll("input[type=checkbox]")) {
    box.onchange = () => {
      for (const shape of replay.getElementsByClassName(box.value)) {
        shape.style.display = box.checked ? "" : "none";
      }
    };
  }

  show(0);
  if (!isStill && !matchMedia("(prefers-reduced-motion: reduce)").matches) play();
}
