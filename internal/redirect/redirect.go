// Package redirect follows a chain of redirects, for whatever asks for each step.
package redirect

import "errors"

// Max is what RFC 9309 asks of a robots.txt reader, and serves for pages too.
const Max = 5

// ErrTooMany means that the chain had not ended after Max redirects.
var ErrTooMany = errors.New("too many redirects")

// Follow calls step with an address, and then with each that it returns, until
// that is the zero value or comes with an error.
func Follow[Address comparable](address Address, step func(Address) (next Address, err error)) (err error) {
	var none Address
	for range Max + 1 {
		if address, err = step(address); err != nil || address == none {
			return err
		}
	}
	return ErrTooMany
}
