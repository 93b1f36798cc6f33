"""Why a row has no answer: the limits in its way, and how close it can come."""
