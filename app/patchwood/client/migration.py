"""Copy a Custom Vision project to Patchwood. It keeps no state: what the target already has, by id, is passed over."""

import base64
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from patchwood.client.vision import Domain, Endpoint, Image, Iteration, Project, RefusedError, Summary, Tag
from patchwood.errors import ConflictError, InvalidInputError, JobError, NotFoundError, TooLargeError

# Takes the work done, the work in all, and what it is.
OnProgress = Callable[[float, float, str], object]

_BATCH_PICTURES = 16
_DOWNLOADS_AT_ONCE = 4
_POLL_SECONDS = 0.25


@dataclass
class Migrated:
    id: UUID
    name: str
    dataset: str | None
    copied: int = 0
    already_there: int = 0
    published: list[str] = field(default_factory=list)
    # The reason for each tag, picture or publish name that did not come along.
    left_out: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


def find_project(source: Endpoint, id_or_name: str) -> Project:
    projects = source.ask(list[Project], "GET", "/projects")
    found = [own for own in projects if id_or_name.lower() == str(own.id) or id_or_name == own.name]
    if not found:
        raise NotFoundError(f"the source has no project '{id_or_name}'; leave it out to list them")
    if len(found) > 1:
        raise InvalidInputError(f"{len(found)} projects are named '{id_or_name}'; give the id of one")
    return found[0]


class Migration:
    def __init__(self, source: Endpoint, target: Endpoint, project: Project, on_progress: OnProgress) -> None:
        self._source, self._target, self._project, self._on_progress = source, target, project, on_progress
        self._path = f"/projects/{project.id}"

    def run(self, name: str | None = None) -> Migrated:
        """`name` is for the copy, if this run makes it."""
        self._check_kind()
        copy = self._copy_project(name or self._project.name)
        result = Migrated(copy.id, copy.name, copy.dataset)
        if name and name != copy.name:
            result.notices.append(f"the copy was there already, and keeps its name '{copy.name}'")
        if self._project.settings.classification_type == "Multilabel":
            result.notices.append("the project was Multilabel; here its tags' probabilities add up to 1")
        tags = self._copy_tags(result)
        self._copy_pictures(tags, result)
        self._republish(tags, result)
        return result

    def _check_kind(self) -> None:
        domain = self._project.settings.domain_id
        if domain and self._source.ask(Domain, "GET", f"/domains/{domain}").type != "Classification":
            raise InvalidInputError(
                f"'{self._project.name}' does object detection, and Patchwood only classifies; nothing was copied"
            )

    def _copy_project(self, name: str) -> Project:
        try:
            return self._target.ask(Project, "GET", self._path)
        except NotFoundError:
            known = {domain.id for domain in self._target.ask(list[Domain], "GET", "/domains")}
        domain = self._project.settings.domain_id
        query = {"id": self._project.id, "name": name, "description": self._project.description}
        try:
            return self._target.ask(Project, "POST", "/projects", domainId=domain if domain in known else None, **query)
        except RefusedError as error:
            if error.code == "BadRequestProjectNameNotUnique":
                raise ConflictError(f"{error}; give the copy another with --name") from None
            raise

    def _copy_tags(self, result: Migrated) -> dict[UUID, str]:
        """Return the names of all that the copy has."""
        path = f"{self._path}/tags"
        held = {tag.id: tag.name for tag in self._target.ask(list[Tag], "GET", path)}
        for tag in self._source.ask(list[Tag], "GET", path):
            if tag.id not in held:
                query = {"id": tag.id, "name": tag.name, "description": tag.description}
                kind = "Negative" if tag.type == "Negative" else "Regular"
                try:
                    held[tag.id] = self._target.ask(Tag, "POST", path, type=kind, **query).name
                except RefusedError as error:
                    result.left_out[f"tag '{tag.name}'"] = f"{error}; mend that in the copy, and run this again"
            elif held[tag.id] != tag.name:
                result.notices.append(f"the source's tag '{tag.name}' keeps the name '{held[tag.id]}' in the copy")
        return held

    def _copy_pictures(self, tags: dict[UUID, str], result: Migrated) -> None:
        """Either side may have been corrected since an earlier run, so a difference is told, and not undone."""
        held = {image.id: image for page in self._target.pages_of_images(self._project.id) for image in page}
        total = sum(self._source.ask(int, "GET", f"{self._path}/images/{own}/count") for own in ("tagged", "untagged"))

        def tags_of(image: Image) -> str:
            return ", ".join(tags.get(tag_id, str(tag_id)) for tag_id in image.tag_ids) or "no tag"

        for page in self._every_picture():
            wanted = []
            for image in page:
                copy, what = held.pop(image.id, None), f"picture {image.id}"
                if len(image.tag_ids) > 1 and not copy:
                    result.left_out[what] = f"it has several tags ({tags_of(image)}), and here may have one"
                elif not copy:
                    wanted.append(image)
                elif copy.tag_ids == image.tag_ids:
                    result.already_there += 1
                else:
                    result.left_out[what] = f"its tag differs (source: {tags_of(image)}; copy: {tags_of(copy)})"
            for start in range(0, len(wanted), _BATCH_PICTURES):
                self._on_progress(result.copied + result.already_there + len(result.left_out), total, "Copying")
                self._upload(self._download(wanted[start : start + _BATCH_PICTURES], result), result)
        if held:
            result.notices.append(f"the source lacks {len(held):,} of the copy's pictures, which stay")

    def _every_picture(self) -> Iterator[list[Image]]:
        """A change to the source shifts its pages, so they are read again until they hold nothing new."""
        seen: set[UUID] = set()
        while True:
            before = len(seen)
            for page in self._source.pages_of_images(self._project.id):
                yield [image for image in page if image.id not in seen]
                seen.update(image.id for image in page)
            if len(seen) == before:
                return

    def _download(self, images: list[Image], result: Migrated) -> list[dict[str, Any]]:
        """Return the entries of a batch."""

        def entry(image: Image) -> dict[str, Any] | None:
            try:
                contents = base64.b64encode(self._source.download(image)).decode()
            except InvalidInputError as error:
                result.left_out[f"picture {image.id}"] = str(error)
                return None
            return {
                "id": str(image.id),
                "name": image.name or str(image.id),
                "contents": contents,
                "tagIds": list(map(str, image.tag_ids)),
                "metadata": image.metadata,
            }

        with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as threads:
            return list(filter(None, threads.map(entry, images)))

    def _upload(self, entries: list[dict[str, Any]], result: Migrated) -> None:
        if not entries:
            return
        try:
            summary = self._target.ask(Summary, "POST", f"{self._path}/images/files", {"images": entries})
        except (TooLargeError, RefusedError) as error:
            # The batch may be past a limit, or one picture at fault.
            if len(entries) == 1:
                result.left_out[f"picture {entries[0]['id']}"] = str(error)
                return
            for entry in entries:
                self._upload([entry], result)
            return
        for entry, outcome in zip(entries, summary.images, strict=True):
            if outcome.status == "OK":
                result.copied += 1
            elif outcome.status == "OKDuplicate":
                result.already_there += 1
            else:
                result.left_out[f"picture {entry['id']}"] = outcome.message or outcome.status

    def _republish(self, tags: dict[UUID, str], result: Migrated) -> None:
        """Each name gets an iteration with the tags that it answered with. A name that is in use here is not moved."""
        theirs = self._source.ask(list[Iteration], "GET", f"{self._path}/iterations")
        published = {own.publish_name: own.id for own in reversed(theirs) if own.publish_name}
        in_use = {own.publish_name for own in self._settled_iterations()}
        for name, iteration_id in published.items():
            try:
                if name not in in_use:
                    self._publish(name, iteration_id, tags, result)
                elif result.copied:
                    result.notices.append(f"'{name}' was published before these pictures came; train again to use them")
                result.published.append(name)
            except (RefusedError, JobError) as error:
                result.left_out[f"publish name '{name}'"] = str(error)
        if not published:
            self._train_once(result)

    def _train_once(self, result: Migrated) -> None:
        """A later iteration would become the active version, in the place of one that the copy's owner chose."""
        if not any(own.status == "Completed" for own in self._settled_iterations()):
            try:
                self._train([])
            except (RefusedError, JobError) as error:
                result.notices.append(f"it was not trained: {error}")
        elif result.copied:
            result.notices.append("the copy was trained before these pictures came; train again to use them")

    def _publish(self, name: str, source_iteration: UUID, tags: dict[UUID, str], result: Migrated) -> None:
        then = self._source.ask(list[Tag], "GET", f"{self._path}/tags", iterationId=source_iteration)
        for tag in then:
            if (now := tags.get(tag.id)) != tag.name:
                change = "is gone" if now is None else f"is now named '{now}'"
                result.notices.append(f"'{name}' answered with the tag '{tag.name}', which {change}")
        selected = [str(tag.id) for tag in then if tag.id in tags]
        if not selected:  # That would stand for all tags.
            raise JobError("none of the tags that it answered with is left")
        iteration = self._train(selected)
        if iteration.publish_name:  # An iteration has one name.
            iteration = self._train(selected, force=True)
        self._target.ask(bool, "POST", f"{self._path}/iterations/{iteration.id}/publish", publishName=name)

    def _train(self, tag_ids: list[str], *, force: bool = False) -> Iteration:
        """An iteration that an interrupted run left is used, if nothing has changed since."""
        self._settled_iterations()
        try:
            started = self._target.ask(
                Iteration, "POST", f"{self._path}/train", {"selectedTags": tag_ids}, forceTrain=force
            )
        except RefusedError as error:
            if error.code != "BadRequestTrainingNotNeeded":
                raise
            return next(own for own in self._settled_iterations() if own.status == "Completed")
        ended = next((own for own in self._settled_iterations() if own.id == started.id), None)
        if ended is None or ended.status != "Completed":
            raise JobError(f"training failed: {ended.training_error_details if ended else 'it was deleted'}")
        return ended

    def _settled_iterations(self) -> list[Iteration]:
        """The target's, newest first, once none is training."""
        while True:
            iterations = self._target.ask(list[Iteration], "GET", f"{self._path}/iterations")
            if all(own.status != "Training" for own in iterations):
                return iterations
            self._on_progress(0, 0, "Training")
            time.sleep(_POLL_SECONDS)
