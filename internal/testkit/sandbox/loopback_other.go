//go:build !linux

package sandbox

import "errors"

func raiseLoopback() error { return errors.ErrUnsupported }
