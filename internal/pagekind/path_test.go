package pagekind

import (
	"net/url"
	"strings"
	"testing"
)

func wantAll(t *testing.T, judge func(string) bool, want bool, paths string) {
	t.Helper()
	for path := range strings.FieldsSeq(paths) {
		if judge(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

func TestIsSignIn(t *testing.T) {
	wantAll(t, IsSignIn, true, `/login /auth/login /users/sign_in /wp-login.php /blog/wp-login.php /oauth2/start /password /en/password/
		/Account/LogOn /Login.aspx /login.html /login;jsessionid=1 /session/new /user_sessions/new /sso /saml2/idp /staff-login /my_login_page
		/realms/x/protocol/openid-connect/auth /cdn-cgi/access/login/app /docs/login /help/users/sign_in /auth/docs/x /anmelden login`)
	wantAll(t, IsSignIn, false, `/ /en/ /docs/auth/intro /docs/auth /en/guides/oauth2/start /help/password /authors /blog/password-tips
		/blog/why-we-dropped-sso /blogin /catalog-index /new /posts/new /design-in-practice`)
}

func TestIsSignInTarget(t *testing.T) {
	for address, withPassword := range map[string]bool{"/konto?ziel=/": true, "/docs/auth/start": true, "/en/": false} {
		to, _ := url.Parse(address)
		if IsSignInTarget(to, false) || IsSignInTarget(to, true) != withPassword {
			t.Errorf("%s is misjudged", address)
		}
	}
}

func TestIsAction(t *testing.T) {
	wantAll(t, IsAction, true, `/logout /users/Sign_Out /logoff.aspx /cart/add/3 /cart/clear /add-to-cart /posts/1/delete /delete_item/4
		/deleteUser/4 /todo/3/toggle /help/tickets/5/delete /deleteuser/4 /DeleteUser.aspx /removeitem.php /item_delete/4 /delete-4 /delete4
		/delete-account /remove_from_cart/shoes /todo/buy-milk/toggle /complete/4 /update/4 /tasks/4/done /todo/4/archive /archive_item/4
		/orders/7/cancel /follow/ann /users/ann/ban /messages/4/mark-as-read /notifications/mark-all-read /users/4/reset_password
		/blog/my-post/delete /blog/delete_post/4 /posts/4/like /posts/4/toggle_pin /posts/4/toggle-pin /docs/delete/4 /tags/4/delete
		/i/0b9f4c1e-7a52-4d0e-9c11-5f3a2b7d8e90/close /delete/2024 /artikel/4/löschen /admin/cancelOrder /api/users.delete /make-admin/4
		/account/close /newsletter/optout /newsletter/opt-out /item/4/buy /user/9/kick /close-account /subscription/pause /auction/4/bid /rooms/4/book /users/ann/unfriend`)
	wantAll(t, IsAction, false, `/ /cart /voters /blog/how-to-delete-your-account /docs/api/delete /blog/delete-your-account
		/blog/remove-stains /2024/05/remove-stains /2024/05/12/update /how-to-remove-a-stain /remove-red-wine-stains /docs/16/sql-delete.html
		/docs/v2/delete /reference/deleteUser /docs/api/delete_user /wiki/Delete_key /questions/4/remove-a-file /archive/2024 /archive/4
		/blog/archive/2024/05 /block/812 /complete-guide /follow-us /start /join /publish /users/4/followers /followers/4 /authors/12/mark-twain
		/products/123/clear-glass-vase /posts/4 /posts/4/edit /page/2 /tag/delete /blog/update-2024 /updates/4 /blog/remove-windows-10
		/account /account/orders /newsletter /newsletter/archive /newsletter/2024 /buy /how-to-buy /book/4 /order/4 /report/4 /docs/account/close /blog/kick-off /release/4 /docs/16/upgrade`)
}

func TestQueries(t *testing.T) {
	at := func(judge func(*url.URL) bool) func(string) bool {
		return func(address string) bool { u, _ := url.Parse(address); return judge(u) }
	}
	acts := at(func(u *url.URL) bool { return IsActionAt(u) })
	wantAll(t, acts, true, "/logout?x=1 /?ACTION=edit /?id=a&do=login /?a=1;do=x /?add-to-cart=3 /?delete=4 /?logout /?page=logout /?route=checkout/cart/add /close?id=4 /stop?name=web /run.php?id=backup /?view=delete&id=4 /?x=1&_wpnonce=a")
	wantAll(t, acts, false, "/ /?p=4 /doku.php?id=start /doku.php?id=start&page=2 /index.php?title=Delete_key /?s=delete /list?start=20 /?order=asc /viewtopic.php?f=2&t=4")
	wantAll(t, at(IsPaged), true, "/page/2/ /shop?page=2 /?paged=3&cat=1")
	wantAll(t, at(IsPaged), false, "/page/about /?page=about /?p=2")
	wantAll(t, at(IsSignInAt), true, "/login?x=1 /index.php?title=Special:UserLogin /doku.php?do=login /?route=account/login")
	wantAll(t, at(IsSignInAt), false, "/?lang=en /?next=/login /index.php?title=Main_Page")
}

func TestIsAsset(t *testing.T) {
	wantAll(t, IsBinaryAsset, true, "/a.PDF /b/c.woff2 /cdn-cgi/l/email-protection")
	wantAll(t, IsBinaryAsset, false, "/wiki/Node.js /README.md")
	wantAll(t, IsAsset, true, "/a.PDF /app.js /feed.xml")
	wantAll(t, IsAsset, false, "/ /a.html /a.png/ /v1.2")
}

func TestForbidsLink(t *testing.T) {
	for attribute, want := range map[[2]string]bool{
		{"rel", "noopener NoFollow"}: true, {"data-method", "delete"}: true, {"hx-post", "/like"}: true, {"download", ""}: true,
		{"onclick", "return confirm('Sure?')"}: true, {"onclick", "track()"}: false,
		{"rel", "next"}: false, {"data-turbo-method", " GET "}: false, {"class", "nofollow"}: false,
	} {
		if got := ForbidsLink(attribute[0], attribute[1]); got != want {
			t.Errorf("ForbidsLink(%q) = %v", attribute, got)
		}
	}
}
