"""A classification as the protocol's tensors."""

import json
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from fastapi import Response

from patchwood.api.inference.reading import JSON_LENGTH, PREFIX_BYTES, Inference, Output, OutputParameters
from patchwood.errors import InvalidInputError, refusal_of_files
from patchwood.service.classify import Answer, Classification, Refusal

# Doubles, so that the numbers are the native API's to the last bit.
_DATATYPES = {"label": "BYTES", "confidence": "FP64", "unknown": "BOOL", "probabilities": "FP64"}
_PACKING = {"FP64": "d", "BOOL": "?"}


class _Tensor(NamedTuple):
    header: dict[str, Any]
    data: list[Any]


def describe_output(name: str, labels: Sequence[str], count: int = -1) -> dict[str, Any]:
    header: dict[str, Any] = {"name": name, "datatype": _DATATYPES[name], "shape": [count]}
    if name == "probabilities":
        # A parameter cannot be a list.
        header |= {"shape": [count, len(labels)], "parameters": {"labels": json.dumps(labels, ensure_ascii=False)}}
    return header


def describe_outputs(labels: Sequence[str]) -> list[dict[str, Any]]:
    return [describe_output(name, labels) for name in _DATATYPES]


def check_outputs(request: Inference) -> None:
    for output in request.outputs or ():
        if output.name not in _DATATYPES:
            raise InvalidInputError(f"the model has no output `{output.name}`, only {', '.join(_DATATYPES)}")
        if output.parameters and output.parameters.classification and output.name != "probabilities":
            raise InvalidInputError("only the output `probabilities` takes the parameter `classification`")


def reply(request: Inference, classification: Classification) -> Response:
    """A tensor has no place for one picture's error, so a bad picture fails the request."""
    results = classification.results
    if refusals := [(result.file, result.error) for result in results if isinstance(result, Refusal)]:
        raise refusal_of_files(refusals)
    answers = [result for result in results if isinstance(result, Answer)]
    all_binary = bool(request.parameters and request.parameters.binary_data_output)
    outputs, binary = [], []
    for output in request.outputs or [Output(name=name) for name in _DATATYPES]:
        wanted = output.parameters or OutputParameters()
        header, data = _tensor(output.name, answers, wanted.classification)
        if all_binary if wanted.binary_data is None else wanted.binary_data:
            binary.append(_packed(header["datatype"], data))
            header.setdefault("parameters", {})["binary_data_size"] = len(binary[-1])
        else:
            header["data"] = data
        outputs.append(header)
    about = {"model_name": classification.model, "model_version": str(classification.version)}
    text = json.dumps(about | ({} if request.id is None else {"id": request.id}) | {"outputs": outputs}).encode()
    if not binary:
        return Response(text, media_type="application/json")
    headers = {JSON_LENGTH: str(len(text))}
    return Response(b"".join([text, *binary]), headers=headers, media_type="application/octet-stream")


def _tensor(name: str, answers: list[Answer], top: int) -> _Tensor:
    labels = list(answers[0].probabilities)
    header = describe_output(name, labels, len(answers))
    if top:
        header = {"name": name, "datatype": "BYTES", "shape": [len(answers), min(top, len(labels))]}
        return _Tensor(header, [entry for answer in answers for entry in _ranking(answer)[:top]])
    if name == "probabilities":
        return _Tensor(header, [share for answer in answers for share in answer.probabilities.values()])
    return _Tensor(header, [getattr(answer, name) for answer in answers])


def _ranking(answer: Answer) -> list[str]:
    """As Triton's classification extension has it."""
    ranked = sorted(enumerate(answer.probabilities.items()), key=lambda entry: -entry[1][1])
    return [f"{share:f}:{index}:{label}" for index, (label, share) in ranked]


def _packed(datatype: str, data: list[Any]) -> bytes:
    if datatype == "BYTES":
        return b"".join(len(text).to_bytes(PREFIX_BYTES, "little") + text for text in map(str.encode, data))
    return struct.pack(f"<{len(data)}{_PACKING[datatype]}", *data)
