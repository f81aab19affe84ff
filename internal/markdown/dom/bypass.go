package dom

import (
	"bytes"
	"strconv"
	"strings"
)

const (
	// mark stands on both sides of the number of a run. No UTF-8 has this byte, and no character reference gives it.
	mark = "\xff"
	// shortestBypassed is the length from which a run costs the parser more than its number does.
	shortestBypassed = 16
)

// A bypass takes long runs of text around the parser, which reads each byte several times, and sends numbers in their place.
type bypass struct {
	text []byte
	// ends has where each run ends in text.
	ends []int
}

// takes reports whether the parser would leave a run as it is, and treat it as it does the run's number.
func (*bypass) takes(run []byte) bool {
	return len(run) >= shortestBypassed && skipSpace(run, 0) < len(run) && bytes.IndexByte(run, '&') < 0 && bytes.IndexByte(run, '\r') < 0
}

// appendNumber keeps a run, and appends what stands for it to out.
func (b *bypass) appendNumber(out, run []byte) []byte {
	out = append(strconv.AppendInt(append(out, mark...), int64(len(b.ends)), 10), mark...)
	b.text = append(b.text, run...)
	b.ends = append(b.ends, len(b.text))
	return out
}

// restore returns a text node's data with runs in place of numbers. all is b.text.
func (b *bypass) restore(data, all string) string {
	var joined strings.Builder
	for len(b.ends) > 0 {
		before, rest, found := strings.Cut(data, mark)
		if !found {
			break
		}
		digits, after, _ := strings.Cut(rest, mark)
		number, _ := strconv.Atoi(digits)
		start := 0
		if number > 0 {
			start = b.ends[number-1]
		}
		run := all[start:b.ends[number]]
		if before == "" && after == "" && joined.Len() == 0 {
			return run
		}
		joined.WriteString(before)
		joined.WriteString(run)
		data = after
	}
	if joined.Len() == 0 {
		return data
	}
	joined.WriteString(data)
	return joined.String()
}

func (b *bypass) reset() { b.text, b.ends = b.text[:0], b.ends[:0] }
