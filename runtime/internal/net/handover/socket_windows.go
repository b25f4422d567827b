package handover

import "errors"

// Windows has no hand-over, so no Socket is ever made.

func duplicate(int) (int, error) { return 0, errors.ErrUnsupported }

func closeDescriptor(int) {}
