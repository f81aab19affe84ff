package caddymodule

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"
	"github.com/dustin/go-humanize"
)

// option is one subdirective of a Caddyfile block.
type option struct {
	// usage is its syntax, which is enforced: a name, then <required>,
	// [optional] and literal words, of which the last may end in "...".
	usage string
	// hint follows the usage in the message for wrong arguments.
	hint    string
	repeats bool
	set     setter
	// block returns the options of its own block, once set has run.
	block func() []option
}

type setter func(args []string) error

func (o option) name() string {
	name, _, _ := strings.Cut(o.usage, " ")
	return name
}

func (o option) accepts(args []string) bool {
	words := strings.Fields(o.usage)[1:]
	if len(args) > len(words) && !strings.HasSuffix(o.usage, "...") {
		return false
	}
	for i, word := range words {
		literal := strings.Trim(word, "[]")
		switch {
		case i >= len(args):
			return strings.HasPrefix(word, "[")
		case args[i] == "", !strings.HasPrefix(literal, "<") && args[i] != literal:
			return false
		}
	}
	return true
}

// parseBlock reads the block that follows, if there is one.
func parseBlock(d *caddyfile.Dispenser, owner string, options []option) error {
	seen := map[string]bool{}
	for nesting := d.Nesting(); d.NextBlock(nesting); {
		name := d.Val()
		i := slices.IndexFunc(options, func(o option) bool { return o.name() == name })
		if i < 0 {
			return d.Errf("%s has no option %q; %s", owner, name, listOptions(options))
		}
		o, args := options[i], d.RemainingArgs()
		if !o.accepts(args) {
			return d.Errf("wrong arguments for %s; write '%s'%s", name, o.usage, strings.TrimSuffix("; "+o.hint, "; "))
		}
		if seen[name] && !o.repeats {
			return d.Errf("%s is set twice; keep one", name)
		}
		seen[name] = true
		if err := o.set(args); err != nil {
			return d.WrapErr(named(name, err))
		}
		var inner []option
		if o.block != nil {
			inner = o.block()
		}
		if err := parseBlock(d, name, inner); err != nil {
			return err
		}
	}
	return nil
}

// named puts an option's name before an error that does not start with it.
func named(option string, err error) error {
	if err == nil || strings.HasPrefix(err.Error(), option) {
		return err
	}
	return fmt.Errorf("%s: %w", option, err)
}

func listOptions(options []option) string {
	if len(options) == 0 {
		return "it takes no block"
	}
	names := make([]string, len(options))
	for i, o := range options {
		names[i] = o.name()
	}
	return "its options are " + strings.Join(names, ", ")
}

func optionalArg(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}

// checked has a value checked on its own line, so that the error names that line.
func checked(set setter, check func() error) setter {
	return func(args []string) error {
		if err := set(args); err != nil {
			return err
		}
		return check()
	}
}

// checkUnlessPlaceholder leaves a value with a placeholder to be checked when it is provisioned.
func checkUnlessPlaceholder(value string, check func() error) error {
	if strings.Contains(value, "{") {
		return nil
	}
	return check()
}

func setText(field *string) setter {
	return func(args []string) error {
		*field = strings.Join(args, " ")
		return nil
	}
}

func setFlag(field *bool) setter {
	return func([]string) error {
		*field = true
		return nil
	}
}

func setOff(field **bool) setter {
	return func([]string) error {
		*field = new(false)
		return nil
	}
}

func setSize(field *int64) setter {
	return func(args []string) error {
		size, err := humanize.ParseBytes(args[0])
		if err != nil || size == 0 || size > math.MaxInt64 {
			return fmt.Errorf("%q is not a size above zero; write it like 8MiB", args[0])
		}
		*field = int64(size)
		return nil
	}
}

func setCount(field *int) setter {
	return func(args []string) (err error) {
		if *field, err = strconv.Atoi(args[0]); err != nil || *field < 1 {
			return fmt.Errorf("%q is not a whole number above zero; write it like 500", args[0])
		}
		return nil
	}
}

func setRate(field *float64) setter {
	return func(args []string) error {
		if rate, err := strconv.ParseFloat(args[0], 64); err == nil && rate > 0 && !math.IsInf(rate, 0) {
			*field = rate
			return nil
		}
		return fmt.Errorf("%q is not a number above zero; write it like 2 or 0.5", args[0])
	}
}

func setDuration(field *caddy.Duration) setter {
	return func(args []string) error {
		duration, err := caddy.ParseDuration(args[0])
		if err != nil || duration <= 0 {
			return fmt.Errorf("%q is not a duration above zero; write it like 6h", args[0])
		}
		*field = caddy.Duration(duration)
		return nil
	}
}
