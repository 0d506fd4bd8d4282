mod attribution;
mod damage;
mod gaps;
mod script;
mod text;
mod trace;
