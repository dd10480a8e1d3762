mod files;
mod streams;
