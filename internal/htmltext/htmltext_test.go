package htmltext

import (
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	long := "<style>" + strings.Repeat("a{}", 1000) + "</style>"
	for _, tt := range []struct{ name, markup, text, contentType, want string }{
		{name: "UTF-8 by header", markup: long, text: "café", contentType: "text/html; charset=UTF-8", want: "café"},
		{name: "UTF-8 declared late", markup: long + "<meta charset=utf-8>", text: "café", want: "café"},
		{name: "undeclared UTF-8", markup: long, text: "日本", want: "日本"},
		{name: "header before meta", markup: "<meta charset=gbk>", text: "\xcd\xc9\xd2", contentType: "text/html; charset=koi8-r", want: "мир"},
		{name: "Shift_JIS", markup: "<meta charset=Shift_JIS>", text: "\x93\xfa\x96\x7b", want: "日本"},
		{name: "GBK", markup: `<meta http-equiv=Content-Type content="text/html; charset=gb2312">`, text: "\xd6\xd0\xce\xc4", want: "中文"},
		{name: "ISO-2022-JP", markup: "<meta charset=iso-2022-jp>", text: "\x1b$BF|K\\\x1b(B", want: "日本"},
		{name: "undeclared windows-1252", markup: long, text: "caf\xe9 \x80", want: "café €"},
		{name: "BOM before header", text: "\xef\xbb\xbfcafé", contentType: "text/html; charset=latin1", want: "café"},
		{name: "UTF-16", text: "\xff\xfec\x00\xe9\x00", want: "cé"},
	} {
		if got := string(Decode([]byte(tt.markup+tt.text), tt.contentType)); got != tt.markup+tt.want {
			t.Errorf("%s: got %q", tt.name, strings.TrimPrefix(got, tt.markup))
		}
	}
}
