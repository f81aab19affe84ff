package selfcheck

func (s *scan) showsLogin() bool { return false }
