package selfcheck_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"example.org/agentready/selfcheck"
)

func Example() {
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html><h1>Bicycles by the hour</h1>")
	})
	mux.HandleFunc("/robots.txt", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "User-agent: *\nDisallow:\n")
	})
	site := httptest.NewServer(mux)
	defer site.Close()

	var scanner selfcheck.Scanner
	report, err := scanner.Scan(context.Background(), site.URL)
	if err != nil {
		log.Print(err)
		return
	}
	// report.Write(os.Stdout, selfcheck.Text) would print all of it.
	if report.Score != nil {
		fmt.Println(*report.Score, report.Band)
	}
	fmt.Println(report.Check("content-signal").Summary)
	// Output:
	// 14 Not ready yet
	// robots.txt has no Content-Signal line.
}
