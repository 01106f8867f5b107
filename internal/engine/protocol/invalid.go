package protocol

// Invalid makes an error match [ErrInvalid], and leaves its message and its type alone. It returns nil for nil.
func Invalid(err error) error {
	if err == nil {
		return nil
	}
	return invalid{err}
}

type invalid struct{ error }

func (e invalid) Unwrap() []error { return []error{e.error, ErrInvalid} }

// Invalidf returns a refusal that matches [ErrInvalid].
func Invalidf(format string, args ...any) error { return Refuse(ErrInvalid, format, args...) }
