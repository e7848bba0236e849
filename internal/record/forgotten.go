package record

// Forgotten is the subjects who have been erased: by SIDDigest, each one's ID in the register, or "".
type Forgotten map[string]string

// SIDDigest recognises a SID without holding it.
func SIDDigest(sid string) string { return Fingerprint("sid", sid) }

// Has reports whether the subject has been erased.
func (f Forgotten) Has(sid string) bool {
	if len(f) == 0 {
		return false
	}
	_, ok := f[SIDDigest(sid)]
	return ok
}

// RemoteIDs is the set of their roots in the register.
func (f Forgotten) RemoteIDs() map[string]bool {
	ids := make(map[string]bool, len(f))
	for _, id := range f {
		if id != "" {
			ids[id] = true
		}
	}
	return ids
}
