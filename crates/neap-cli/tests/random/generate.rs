//! Makes a program from a seed, by the rules in `grammar.txt`.

use fastrand::Rng;
use std::collections::HashMap;
use std::sync::LazyLock;

const INDENT: usize = 2;
/// Beyond these, only atoms are chosen.
const MAX_EXPRESSION_DEPTH: usize = 4;
const MAX_INDENT: usize = 4 * INDENT;
/// About how many turns each kind of loop takes.
const LONG_TURNS: u32 = 30;
const SHORT_TURNS: u32 = 3;

type Text = &'static str;

struct Rule {
    weight: u32,
    needs: Vec<Text>,
    lines: Vec<Text>,
}

static GRAMMAR: LazyLock<HashMap<Text, Vec<Rule>>> = LazyLock::new(|| {
    let (mut grammar, mut kind) = (HashMap::<Text, Vec<Rule>>::new(), "");
    for line in include_str!("grammar.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let Some((head, text)) = line.split_once('|') else {
            kind = line.trim_matches(['[', ']']);
            continue;
        };
        let (rules, mut words) = (grammar.entry(kind).or_default(), head.split_whitespace());
        if let Some(weight) = words.next() {
            rules.push(Rule { weight: weight.parse().expect("a weight"), needs: words.collect(), lines: Vec::new() });
        }
        rules.last_mut().expect("a rule to continue").lines.push(text.strip_prefix(' ').unwrap_or(text));
    }
    grammar
});

#[derive(Clone, Default)]
struct Scope {
    indent: usize,
    /// Kinds and names, the newest last.
    variables: Vec<(Text, String)>,
    /// About how often this code runs.
    turns: u32,
    is_in_loop: bool,
    is_vararg: bool,
    is_leaf: bool,
    /// An error here is caught nearby.
    is_risky: bool,
}

impl Scope {
    fn apply(&mut self, effect: Text) {
        match effect {
            "function" => (self.is_in_loop, self.is_vararg) = (false, false),
            "loop" => self.is_in_loop = true,
            "long" => self.turns *= LONG_TURNS,
            "short" => self.turns *= SHORT_TURNS,
            "vararg" => self.is_vararg = true,
            "leaf" => (self.is_leaf, self.turns) = (true, LONG_TURNS * LONG_TURNS),
            "risky" => self.is_risky = true,
            _ => panic!("no effect is called {effect}"),
        }
    }

    fn allows(&self, need: Text) -> bool {
        match need {
            "atom" => true,
            "outer" => self.turns == 1,
            "roomy" => self.turns <= LONG_TURNS * SHORT_TURNS,
            "loop" => self.is_in_loop,
            "vararg" => self.is_vararg,
            "dynamic" => !self.is_leaf,
            "risky" => self.is_risky,
            _ => panic!("no need is called {need}"),
        }
    }
}

struct Generator {
    random: Rng,
    program: String,
    scopes: Vec<Scope>,
    /// What the last line has declared, and its effects, which wait for the next line's scope.
    declared: Vec<(Text, String)>,
    effects: Vec<Text>,
    names: usize,
}

/// The names that one use of a rule has chosen, by their placeholders.
type Chosen = HashMap<Text, String>;

pub fn program(seed: u64) -> String {
    let mut generator = Generator {
        random: Rng::with_seed(seed),
        program: include_str!("prelude.lua").into(),
        scopes: vec![Scope { turns: 1, variables: vec![("turn", "tick".into())], ..Scope::default() }],
        declared: Vec::new(),
        effects: Vec::new(),
        names: 0,
    };
    generator.statement("program", 0);
    generator.program
}

fn split_word(text: Text) -> (Text, Text) {
    text.split_at(text.find(|letter: char| !letter.is_ascii_alphanumeric()).unwrap_or(text.len()))
}

impl Generator {
    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the outermost scope stays")
    }

    fn rule(&mut self, kind: Text, is_deep: bool) -> &'static Rule {
        let rules = GRAMMAR.get(kind).unwrap_or_else(|| panic!("no kind is called {kind}"));
        let is_atom = |rule: &Rule| rule.needs.contains(&"atom");
        let (needs_atom, scope) = (is_deep && rules.iter().any(is_atom), &*self.scope());
        let fits = |rule: &&Rule| rule.needs.iter().all(|need| scope.allows(need)) && (!needs_atom || is_atom(rule));
        let tickets = rules.iter().filter(fits).flat_map(|rule| std::iter::repeat_n(rule, rule.weight as usize));
        let tickets: Vec<_> = tickets.collect();
        self.random.choice(tickets).expect("some rule needs nothing")
    }

    fn start_line(&mut self, indent: usize) {
        self.scopes.retain(|scope| scope.indent <= indent);
        if self.scope().indent < indent {
            let inner = Scope { indent, ..self.scope().clone() };
            self.scopes.push(inner);
        }
        let scope = self.scopes.last_mut().expect("the outermost scope stays");
        self.effects.drain(..).for_each(|effect| scope.apply(effect));
        scope.variables.append(&mut self.declared);
    }

    fn statement(&mut self, kind: Text, indent: usize) {
        let mut chosen = Chosen::new();
        for line in &self.rule(kind, indent >= MAX_INDENT).lines {
            let text = line.trim_start();
            let indent = indent + line.len() - text.len();
            self.start_line(indent);
            if let Some((kind, "")) = text.strip_prefix('$').map(split_word) {
                self.statement(kind, indent);
                continue;
            }
            let text = self.expand(text, &mut chosen, 0);
            self.program += &format!("{:indent$}{}\n", "", text.trim_end());
        }
        // What a statement declares stays in its own scope, even if that ends here.
        self.start_line(indent);
    }

    fn expand(&mut self, mut text: Text, chosen: &mut Chosen, depth: usize) -> String {
        let mut expanded = String::new();
        while let Some(at) = text.find(['$', '?', '@', '!']) {
            expanded += &text[..at];
            let sigil = text.as_bytes()[at];
            let word;
            (word, text) = split_word(&text[at + 1..]);
            match sigil {
                b'!' => self.effects.push(word),
                b'?' => expanded += &self.variable(word),
                b'@' => expanded += chosen.entry(word).or_insert_with(|| self.variable(word)),
                _ if word.parse::<u8>().is_ok() => {
                    let name = chosen.entry(word).or_insert_with(|| self.fresh_name());
                    if !text.starts_with('=') {
                        expanded += name;
                    }
                    if let Some((kind, rest)) = text.strip_prefix([':', '=']).map(split_word)
                        && !kind.is_empty()
                    {
                        self.declared.push((kind, name.clone()));
                        text = rest;
                    }
                }
                _ => {
                    let is_deep = depth >= self.random.usize(1..=MAX_EXPRESSION_DEPTH);
                    let rule = self.rule(word, is_deep);
                    expanded += &self.expand(rule.lines[0], &mut Chosen::new(), depth + 1);
                }
            }
        }
        expanded + text
    }

    fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    /// Newer ones are likelier.
    fn variable(&mut self, kind: Text) -> String {
        let scope = self.scopes.last().expect("the outermost scope stays");
        let names: Vec<_> = scope.variables.iter().rev().filter(|(its, _)| *its == kind).collect();
        assert!(!names.is_empty(), "no variable is a {kind}");
        let reach = self.random.usize(..names.len()).min(self.random.usize(..8));
        names[self.random.usize(..=reach)].1.clone()
    }
}
