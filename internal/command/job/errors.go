package job

import "fmt"

// UsageError is a mistake in the command line.
type UsageError struct{ Err error }

func (e UsageError) Error() string { return e.Err.Error() }

func (e UsageError) Unwrap() error { return e.Err }

// Usagef returns a [UsageError] with one value in it.
func Usagef(format, value string) error { return UsageError{Err: fmt.Errorf(format, value)} }

// Separate undoes errors.Join, at any depth.
func Separate(err error) []error {
	if usage, ok := err.(UsageError); ok { //nolint:errorlint // only this layer is to be taken off
		return Separate(usage.Err)
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	var all []error
	for _, each := range joined.Unwrap() {
		all = append(all, Separate(each)...)
	}
	return all
}
