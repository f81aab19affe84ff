package safelink

import "testing"

func TestActs(t *testing.T) {
	for path, want := range map[string]bool{
		"/logout": true, "/users/Sign_Out": true, "/logoff.aspx": true, "/cart/add/3": true, "/add-to-cart": true, "/posts/1/delete": true,
		"/": false, "/cart": false, "/docs/delete": false, "/blog/how-to-delete-a-branch": false, "/voters": false,
	} {
		if got := Acts(path); got != want {
			t.Errorf("Acts(%q) = %v", path, got)
		}
	}
}

func TestForbids(t *testing.T) {
	for attribute, want := range map[[2]string]bool{
		{"rel", "noopener NoFollow"}: true, {"data-method", "delete"}: true, {"hx-post", "/like"}: true, {"download", ""}: true,
		{"rel", "next"}: false, {"data-turbo-method", " GET "}: false, {"class", "nofollow"}: false,
	} {
		if got := Forbids(attribute[0], attribute[1]); got != want {
			t.Errorf("Forbids(%q) = %v", attribute, got)
		}
	}
}
