package title

import "testing"

func TestSite(t *testing.T) {
	for _, test := range []struct {
		home, declared string
		others         []string
		name, tagline  string
	}{
		{home: "Hive – Bees on a roof", others: []string{"Visit – Hive", "Honey – Hive", "Odd one"}, name: "Hive", tagline: "Bees on a roof"},
		{home: "Bees on a roof | Hive", others: []string{"Hive | Visit"}, name: "Hive", tagline: "Bees on a roof"},
		{home: "Hive – Bees on a roof", declared: "Hive", name: "Hive", tagline: "Bees on a roof"},
		{home: "Home | Hive", others: []string{"Visit | Hive"}, name: "Hive"},
		{home: "Welcome", others: []string{"Visit | Hive", "Honey | Hive"}, name: "Hive"},
		{home: "2.0 Manual", others: []string{"A — Hive 2.0 manual", "B — Hive 2.0 manual"}, name: "Hive 2.0 manual"},
		{home: "Hive – Bees on a roof", name: "Hive – Bees on a roof"},
		{home: "Hive – Bees", others: []string{"Hive – Bees", "Hive – Bees"}, name: "Hive – Bees"},
		{home: "Hive - Bees", others: []string{"A - Hive - Bees", "B - Hive - Bees"}, name: "Hive - Bees"},
		{home: "Hive", others: []string{"A | Blog", "B | Blog"}, name: "Hive"},
		{home: "Hive", others: []string{"A | Hive Blog", "B | Hive Blog"}, name: "Hive"},
		{home: "hive(1)", others: []string{"hive-add(1)"}, name: "hive"},
		{home: "Hive Home Page", name: "Hive"},
		{home: "Welcome to Hive", name: "Hive"},
		{home: "Home | Hive", name: "Hive"},
		{home: "Hive | Hive", others: []string{"A | Hive", "B | Hive"}, name: "Hive"},
		{home: "Hive | Hive", name: "Hive"},
		{home: "Home Page", name: "Home Page"},
		{},
	} {
		if name, tagline := Site(test.home, test.declared, test.others); name != test.name || tagline != test.tagline {
			t.Errorf("%+v: got %q and %q", test, name, tagline)
		}
	}
}
