"""Azure's classification domains, by the names and ids that clients look for. All train the same way here."""

from uuid import UUID

from patchwood.service.vision.shapes import Reply, VisionError


class Domain(Reply):
    id: UUID
    name: str
    type: str = "Classification"
    exportable: bool = False
    enabled: bool = True
    exportable_platforms: tuple[str, ...] = ()


DOMAINS = [
    Domain(id=UUID(domain_id), name=name)
    for name, domain_id in {
        "General": "ee85a74c-405e-4adc-bb47-ffa8ca0c9f31",
        "General [A1]": "a8e3c40f-fb4a-466f-832a-5e457ae4a344",
        "General [A2]": "2e37d7fb-3a54-486a-b4d6-cfc369af0018",
        "Food": "c151d5b5-dd07-472a-acc8-15d29dea8518",
        "Landmarks": "ca455789-012d-4b50-9fec-5bb63841c793",
        "Retail": "b30a91ae-e3c1-4f73-a81e-c270bff27c39",
        "General (compact)": "0732100f-1a38-4e49-a514-c9b44c697ab5",
        "General (compact) [S1]": "a1db07ca-a19a-4830-bae8-e004a42dc863",
        "Food (compact)": "8882951b-82cd-4c32-970b-d5f8cb8bf6d7",
        "Landmarks (compact)": "b5cfd229-2ac7-4b2b-8d0a-2b0661344894",
        "Retail (compact)": "6b4faeda-8396-481b-9f8b-177b9fa3097f",
    }.items()
]
GENERAL = DOMAINS[0].id


def find_domain(domain_id: UUID, code: str = "NotFoundDomain") -> Domain:
    for domain in DOMAINS:
        if domain.id == domain_id:
            return domain
    raise VisionError(
        code,
        f"there is no domain '{domain_id}'; Patchwood classifies whole pictures and does no object detection, "
        "and GET /domains lists its domains",
    )
