package search

import "strings"

// synonyms are the English words that a task and a manual commonly use for one
// another, whatever the subject, by term.
var synonyms = func() map[string][]string {
	byTerm := make(map[string][]string)
	for group := range strings.SplitSeq(`delete remove erase drop, show display print list, show view see, create make generate, change modify alter edit,
		find search locate, get retrieve fetch obtain, download fetch, upload send, run execute invoke, start begin launch, stop terminate kill,
		abort cancel interrupt, check verify validate, undo revert, save store, copy duplicate, join concatenate combine, compare difference,
		allow permit, block deny reject, limit restrict, hide suppress silence, configure setup, folder directory, option setting parameter,
		error failure, image picture photo, buy purchase, price cost fee, shipping delivery, several multiple, big large`, ",") {
		words := strings.Fields(group)
		for _, w := range words {
			for _, other := range words {
				if other != w {
					byTerm[stem(w)] = append(byTerm[stem(w)], stem(other))
				}
			}
		}
	}
	return byTerm
}()
