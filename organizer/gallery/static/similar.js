// The page of one example: the first results of the sliders' blend. Its other rows load by themselves.

import { fill, one } from "./common.js";
import { describeBlend, steer } from "./sliders.js";

async function show(wanted) {
  const title = describeBlend();
  await fill(one("#blended"), `/neighbours?${wanted}`);
  if (title !== describeBlend()) return;
  one("#blend-link").href = `/photos?${wanted}`;
  one("#blend-link span").textContent = title;
}

steer(show);
show(new URLSearchParams(location.search));
