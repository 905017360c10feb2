"""The paper's sixteen networks, and the nine views that each is shown."""

from typing import Any

import numpy as np
import torch
from timm.models.efficientnet import EfficientNet
from timm.models.vgg import VGG
from torch import Tensor, nn
from torchvision.models.feature_extraction import create_feature_extractor

from bussie.models import hub
from bussie.models.backbones import IMAGENET_MEAN, IMAGENET_STD, load_backbone, to_input
from bussie.models.kernels import pack_convolutions
from bussie.models.winograd import speed_up
from bussie.scans.geometry import Box, Grey, resize

NETWORKS: dict[str, str | None] = {
    "ResNet18": "resnet18.a1_in1k",
    "ResNet50": "resnet50.a1_in1k",
    "ResNet101": "resnet101.a1h_in1k",
    "DarkNet19": None,  # neither timm nor torchvision publishes weights
    "MobileNetV2": "mobilenetv2_100.ra_in1k",
    "DarkNet53": "darknet53.c2ns_in1k",
    "Xception": "legacy_xception.tf_in1k",
    "EfficientNetB0": "efficientnet_b0.ra_in1k",
    "ShuffleNet": "torchvision.shufflenet_v2_x1_0",  # version 1 has no weights in either
    "DenseNet201": "densenet201.tv_in1k",
    "InceptionV3": "inception_v3.tv_in1k",
    "InceptionResNetV2": "inception_resnet_v2.tf_in1k",
    "GoogLeNet": "torchvision.googlenet",
    "AlexNet": "torchvision.alexnet",
    "VGG16": hub.VGG16,
    "VGG19": "vgg19.tv_in1k",
}
VIEWS = (
    "Whole scan",
    *(f"Row {number}" for number in range(1, 5)),
    *(f"Column {number}" for number in range(1, 5)),
)
OUTPUTS = 1000
_LAST_MAP = {"AlexNet": "features", "GoogLeNet": "inception5b", "ShuffleNetV2": "conv5"}


def view_boxes(tissue: Box) -> list[Box]:
    """The scan, four horizontal strips from the top, four vertical strips from the left."""
    x, y, width, height = tissue
    rows = [height * cut // 4 for cut in range(5)]
    columns = [width * cut // 4 for cut in range(5)]
    return [
        tissue,
        *(Box(x, y + rows[at], width, rows[at + 1] - rows[at]) for at in range(4)),
        *(Box(x + columns[at], y, columns[at + 1] - columns[at], height) for at in range(4)),
    ]


class Network:
    """A pretrained network, split at its last feature map so that Grad-CAM needs only the tail."""

    def __init__(self, module: Any) -> None:
        self.module = module
        config = getattr(module, "pretrained_cfg", {})
        if isinstance(module, VGG):
            speed_up(module.features)
        elif config:  # torchvision's are traced below, which packed layers do not allow
            pack_convolutions(module)
        self.size_px: int = config.get("input_size", (3, 224, 224))[1]
        self.mean, self.std = config.get("mean", IMAGENET_MEAN), config.get("std", IMAGENET_STD)
        last = None if config else _LAST_MAP[type(module).__name__]
        self._extractor = last and create_feature_extractor(module, {last: "map"})
        self._stages = _stages(module) if isinstance(module, EfficientNet) else None

    @classmethod
    def load(cls, backbone: str, sha256: str | None = None) -> "Network":
        return cls(load_backbone(backbone, sha256))

    def views(self, tissue: Grey) -> np.ndarray:
        """(9, size, size) uint8."""
        boxes = view_boxes(Box.whole(tissue))
        return np.stack([resize(tissue[box.slices], self.size_px, self.size_px) for box in boxes])

    @torch.no_grad()
    def maps(self, views: np.ndarray) -> Tensor:
        # A few at a time keep the early layers' large maps in the processor's cache.
        inputs = to_input(views, self.mean, self.std)
        if self._stages:
            early, late = self._stages
            return late(torch.cat([early(part) for part in inputs.split(3)]))
        if self._extractor:
            return torch.cat([self._extractor(part)["map"] for part in inputs.split(5)])
        return torch.cat([self.module.forward_features(part) for part in inputs.split(5)])

    def outputs(self, maps: Tensor) -> Tensor:
        """The 1000-way output of each view."""
        if isinstance(self.module, VGG):
            outputs = _vgg_outputs(self.module, maps)
        elif not self._extractor:
            outputs = self.module.forward_head(maps)
        elif isinstance(getattr(self.module, "classifier", None), nn.Module):
            outputs = self.module.classifier(self.module.avgpool(maps).flatten(1))
        else:
            outputs = self.module.fc(maps.mean(dim=(2, 3)))
        return outputs.cpu()


def _stages(network: Any) -> tuple[nn.Module, nn.Module]:
    """Of EfficientNet or MobileNetV2. Their late layers are so small that calls take the time."""
    early = nn.Sequential(network.conv_stem, network.bn1, network.blocks[:2])
    return early, nn.Sequential(network.blocks[2:], network.conv_head, network.bn2)


def _vgg_outputs(network: Any, maps: Tensor) -> Tensor:
    """timm runs VGG's dense layers as convolutions, which copy their 400 MB on every call."""
    hidden = maps.permute(0, 2, 3, 1).flatten(1)
    for layer in (network.pre_logits.fc1, network.pre_logits.fc2):
        weights = layer.weight.permute(0, 2, 3, 1).flatten(1)
        hidden = nn.functional.linear(hidden, weights, layer.bias).relu()
    outputs: Tensor = network.head(hidden[..., None, None])
    return outputs
