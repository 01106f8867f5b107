package notes

// Outcome returns what is noted of a run of the checks, or nil. Without the note they are run again.
func (b Book) Outcome(key string) []byte {
	if content, found := b.read(0, "outcome-"+key); found {
		return []byte(content)
	}
	return nil
}

// SetOutcome notes how a run of the checks ended.
func (b Book) SetOutcome(key string, outcome []byte) error {
	return b.write(0, "outcome-"+key, string(outcome))
}
