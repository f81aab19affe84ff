package words_test

import (
	"testing"

	"example.org/agentready/internal/words"
)

func TestCovers(t *testing.T) {
	for name, c := range map[string]struct {
		page, text string
		want       bool
	}{
		"the same words in other markup": {`<p>Oil <b>the</b> CHAIN &amp; <img alt="tyres"></p>`, "Oil the chain & tyres", true},
		"one word in five changed":       {"Oil the chain on Monday", "Oil the chain on Tuesday", true},
		"a teaser":                       {"Oil the chain. Subscribe.", "Oil the chain with a light grease each week", false},
		"words in scripts and classes":   {`<script>oil("the chain")</script><p class="oil the chain">Sign in`, "Oil the chain", false},
		"Japanese split by markup":       {"<p>鎖に<a>油</a>を差す", "鎖に油を差す", true},
		"other Japanese":                 {"<p>ログインしてください", "鎖に油を差す", false},
		"no text":                        {"", "", true},
	} {
		if got := words.InHTML([]byte(c.page)).Covers(words.InText([]byte(c.text))); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
