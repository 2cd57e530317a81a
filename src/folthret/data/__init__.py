"""From a user's file or arrays to the rows that a net trains on, and back to labels and units."""

from folthret.data.dataset import Dataset, load_dataset, make_dataset
from folthret.data.encoding import Encoding
from folthret.data.features import Feature
from folthret.data.read import read_table
from folthret.data.settings import BUNDLED, DataSettings
from folthret.data.table import Table
from folthret.data.write import csv_text, write_csv

__all__ = [
    "BUNDLED",
    "DataSettings",
    "Dataset",
    "Encoding",
    "Feature",
    "Table",
    "csv_text",
    "load_dataset",
    "make_dataset",
    "read_table",
    "write_csv",
]
