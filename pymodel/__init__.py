"""The float64 references and the bit-accurate models of both architectures."""

from folthret.pymodel.learner import Model
from folthret.pymodel.models import FolthretModel, LaneModel, model
from folthret.pymodel.reference import FloatFolthret, FloatModel
from folthret.pymodel.spectrum import out_of_band
from folthret.pymodel.survey import SIGNALS, LayerSurvey, SignalUse, Survey

__all__ = [
    "SIGNALS",
    "FloatFolthret",
    "FloatModel",
    "FolthretModel",
    "LaneModel",
    "LayerSurvey",
    "Model",
    "SignalUse",
    "Survey",
    "model",
    "out_of_band",
]
