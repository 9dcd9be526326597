// The sliders that say in which attributes results should be alike or unlike. Their values are kept in the address.

import { all, one } from "./common.js";

const sliders = () => all("#sliders input");
const chosen = () => sliders().filter((slider) => Number(slider.value));

export function describeBlend() {
  const words = chosen().map((slider) => `${slider.value > 0 ? "alike" : "unlike"} in ${slider.name}`).join(", ");
  return (words || "alike overall").replace(/^./, (letter) => letter.toUpperCase());
}

function showValues() {
  for (const slider of sliders()) {
    const value = Number(slider.value);
    slider.nextElementSibling.value = value ? `${value > 0 ? "+" : "−"}${Math.abs(value).toFixed(1)}` : "0";
    slider.parentElement.classList.toggle("set", value !== 0);
  }
  one("#sliders .reset").disabled = !chosen().length;
}

/** `show` is given the new arguments of the address. If it fails, the sliders go back to what is shown. */
export function steer(show) {
  const form = one("#sliders");
  let shown = sliders().map((slider) => slider.value);
  let latest;

  async function apply() {
    showValues();
    const values = (latest = sliders().map((slider) => slider.value));
    const wanted = new URLSearchParams(location.search);
    wanted.delete("attr");
    chosen().forEach((slider) => wanted.append("attr", `${slider.name}:${slider.value}`));
    try {
      await show(wanted);
      if (latest !== values) return;
      shown = values;
      history.replaceState(history.state, "", `?${wanted}`);
    } catch (error) {
      if (latest === values) sliders().forEach((slider, number) => (slider.value = shown[number]));
      showValues();
      throw error;
    }
  }

  function reset(some) {
    some.forEach((slider) => (slider.value = 0));
    apply();
  }

  form.addEventListener("input", showValues);
  form.addEventListener("change", apply);
  form.addEventListener("dblclick", ({ target }) => target.closest("label") && reset([target.closest("label").control]));
  one(".reset", form).addEventListener("click", () => reset(sliders()));
  showValues();
}
