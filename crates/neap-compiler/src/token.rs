//! The kinds of token, and how each is spelled.

macro_rules! tokens {
    (
        keywords { $($keyword:ident $word:literal,)* }
        marks { $($mark:ident $text:literal,)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Token {
            $($keyword,)*
            $($mark,)*
            Name,
            String,
            Number,
            /// A byte that starts no token.
            Stray,
            EndOfInput,
        }

        impl Token {
            pub fn keyword(word: &[u8]) -> Option<Token> {
                match word {
                    $($word => Some(Token::$keyword),)*
                    _ => None,
                }
            }

            /// How a message names this token when it is missing.
            pub fn describe(self) -> String {
                match self {
                    $(Token::$keyword => format!("'{}'", $word.escape_ascii()),)*
                    $(Token::$mark => concat!("'", $text, "'").into(),)*
                    Token::Name => "<name>".into(),
                    Token::String => "<string>".into(),
                    Token::Number => "<number>".into(),
                    Token::Stray => "<symbol>".into(),
                    Token::EndOfInput => "<eof>".into(),
                }
            }
        }
    };
}

tokens! {
    keywords {
        And b"and", Break b"break", Do b"do", Else b"else", Elseif b"elseif", End b"end", False b"false", For b"for",
        Function b"function", Goto b"goto", If b"if", In b"in", Local b"local", Nil b"nil", Not b"not", Or b"or",
        Repeat b"repeat", Return b"return", Then b"then", True b"true", Until b"until", While b"while",
    }
    marks {
        Plus "+", Minus "-", Star "*", Slash "/", DoubleSlash "//", Percent "%", Caret "^", Hash "#",
        Ampersand "&", Tilde "~", Bar "|", ShiftLeft "<<", ShiftRight ">>",
        Equal "==", NotEqual "~=", Less "<", LessEqual "<=", Greater ">", GreaterEqual ">=", Assign "=",
        OpenParen "(", CloseParen ")", OpenBrace "{", CloseBrace "}", OpenBracket "[", CloseBracket "]",
        Semicolon ";", Colon ":", DoubleColon "::", Comma ",", Dot ".", Concat "..", Ellipsis "...",
    }
}
