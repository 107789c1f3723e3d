//! Terminal, Markdown, JUnit and HTML reports of wiretrial.
