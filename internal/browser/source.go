package browser

import (
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"slices"
	"strings"
)

const howToGetOne = "install Chromium (on Debian: apt install chromium), " +
	"or give render the path of one, or the DevTools URL of one that runs elsewhere, such as http://chromium:9222"

// programs are the names under which systems install Chromium and Chrome.
var programs = []string{
	"chromium", "chromium-browser", "chromium-headless-shell", "chrome-headless-shell", "google-chrome", "google-chrome-stable", "chrome",
	"/Applications/Chromium.app/Contents/MacOS/Chromium", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
}

// A source is where a browser comes from. One field is set.
type source struct{ program, devTools string }

func find(target string) (source, error) {
	switch {
	case target == "":
		for _, name := range programs {
			if path, err := exec.LookPath(name); err == nil {
				return source{program: path}, nil
			}
		}
		return source{}, errors.New("no browser on the PATH: " + howToGetOne)
	case strings.Contains(target, "://"):
		u, err := url.Parse(target)
		if err != nil || u.Hostname() == "" || !slices.Contains([]string{"http", "https", "ws", "wss"}, u.Scheme) {
			// The URL may hold a token, so it is not repeated.
			return source{}, errors.New("a DevTools URL has a host and starts with http, https, ws or wss, as in http://chromium:9222")
		}
		return source{devTools: u.String()}, nil
	}
	path, err := exec.LookPath(target)
	if err != nil {
		return source{}, fmt.Errorf("%w: %s", err, howToGetOne)
	}
	return source{program: path}, nil
}
