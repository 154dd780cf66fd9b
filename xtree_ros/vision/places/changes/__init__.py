"""What has changed in a known place: from pixels to regions, to events, to a new normal."""
