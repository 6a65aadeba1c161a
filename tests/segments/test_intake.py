"""A batch that takes over a spent one's buffers."""

import pytest

from tinysearch.segments.intake import Batch, Intake


@pytest.mark.parametrize("still_viewed", [False, True])
def test_a_batch_holds_only_its_own_text_whether_or_not_the_spent_one_is_still_viewed(still_viewed):
    intake, spent = Intake({}, "plain"), Batch()
    intake.add({"id": "a", "text": "a long kettle"}, spent)
    view = spent.text.getbuffer() if still_viewed else None
    batch = Batch(spent)
    intake.add({"id": "b", "text": "tea"}, batch)
    assert batch.text.getvalue()[: batch.text.tell()] == b"tea"
    assert view is None or view == b"a long kettle"
