"""Plain open_clip loops, each run as a process of its own: python -m benchmarks.baselines KIND MODEL FOLDER"""

import os
import sys
import time
from pathlib import Path

import open_clip
import torch
from PIL import Image

from organizer.encoder import spec


class Photos(torch.utils.data.Dataset):
    def __init__(self, folder, preprocess):
        self.paths, self.preprocess = sorted(Path(folder).glob("*.jpg")), preprocess

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, number):
        return self.preprocess(Image.open(self.paths[number]))


@torch.inference_mode()
def main(kind, name, folder):
    model, _, preprocess = open_clip.create_model_and_transforms(name.split(":")[0], spec.find(name).weights)
    photos = Photos(folder, preprocess)
    if kind == "plain":
        for batch in torch.utils.data.DataLoader(photos, 16):
            model.eval().encode_image(batch)
        return
    visual = model.visual.eval().half().cuda()
    loader = torch.utils.data.DataLoader(photos, 64, num_workers=os.cpu_count(), pin_memory=True)
    if kind == "model":
        batch = torch.stack([photos[0]] * 256).half().cuda()
        visual(batch).cpu()
        loader = [batch] * (len(photos) // 256)
    started = time.perf_counter()
    for batch in loader:
        if kind != "decoding":
            visual(batch.cuda(non_blocking=True).half()).cpu()
    print(len(photos) / (time.perf_counter() - started))


if __name__ == "__main__":
    main(*sys.argv[1:])
