"""The pyfunc model. MLflow stores this file and runs it, so nothing is pickled."""

from __future__ import annotations

from typing import Any

import pandas as pd  # type: ignore[import-untyped]
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

import dmgnn
from dmgnn.errors import DmgnnError


class Answering(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self._asker = dmgnn.load(context.artifacts["model"], context.model_config["device"])

    def predict(
        self,
        context: PythonModelContext,
        model_input: pd.DataFrame,
        params: dict[str, Any] | None = None,
    ) -> pd.DataFrame:
        from dmgnn.serving.requests import answer_rows  # logging runs this file too, without torch

        try:
            return answer_rows(self._asker, model_input.to_dict("records")).to_pandas()
        except DmgnnError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from error


set_model(Answering())
